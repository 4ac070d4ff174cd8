# What `./run lint` installs.
channels: [conda-forge, nodefaults]
dependencies:
  - clang-tools=22.1
  - buf=1
  - shellcheck=0.11
