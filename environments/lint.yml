# What `./run lint` installs.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-tools=22.1
  - clang-22=22.1  # For its built-in headers.
  - actionlint=1.7
  - buf=1
  - jq=1
  - shellcheck=0.11
