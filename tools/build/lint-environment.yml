# The linters. tools/lint creates this environment on first use.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools=22.1.0
  - clang-22=22.1.0  # for the compiler's own headers, which clang-tidy needs
  - buildifier=8.5.1
  - shellcheck=0.11.0
  - ruff=0.16.9
  - mypy=2.3.0
  - python=3.11
  - numpy=2.4.6  # for its type annotations
