/* What libsluice.so exports: the classes, functions, operators and constants declared directly in
   namespace sluice. The namespaces nested in it, such as proto and internal, stay hidden.

   A wildcard under `global` always beats one under `local`, so those namespaces cannot be listed
   as exceptions. They are told apart by case: a mangled name is its length and then its letters,
   and only a namespace's letters start in lower case, the k of a constant aside. */
{
  global:
    /* Functions and data, then members qualified with const, & or &&. */
    _ZN6sluice[1-9][A-Z]*;
    _ZN6sluice[1-9][0-9][A-Z]*;
    _ZN[KRO]6sluice[1-9][A-Z]*;
    _ZN[KRO]6sluice[1-9][0-9][A-Z]*;
    _ZNK[RO]6sluice[1-9][A-Z]*;
    _ZNK[RO]6sluice[1-9][0-9][A-Z]*;
    /* Constants. */
    _ZN6sluice[1-9]k[A-Z]*;
    _ZN6sluice[1-9][0-9]k[A-Z]*;
    /* Operators, which have a two-letter code and no length. */
    _ZN6sluice[a-z]*;
    /* Type information and virtual tables, which catching and deriving need. */
    _ZT[ISTV]N6sluice[1-9][A-Z]*;
    _ZT[ISTV]N6sluice[1-9][0-9][A-Z]*;
  local:
    *;
};
