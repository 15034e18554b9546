# Turns the C++ samples of Markdown files into one program, which runs each in a block of its own.
BEGIN {
  print "#include <sluice/sluice.h>\n#include <iostream>\nnamespace sl = sluice;\nint main() {"
}
/^```cpp$/ { inside = 1; printf "{\n#line %d \"%s\"\n", FNR + 1, FILENAME; next }
/^```$/ && inside { inside = 0; print "}"; next }
/^(#include|namespace sl)/ && inside { print ""; next }
inside { sub(/^int main\(\)/, ""); print }
END { print "}" }
