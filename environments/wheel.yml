# What `./run wheel` installs, beside cpu.yml.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - pip
  - patchelf=0.17
