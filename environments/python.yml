# The interpreter of the Python tests and linters. The rest is in python.txt.
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.12
  - numpy=2.5
  - pip
  - pytorch=2.10=cpu_mkl*  # PyPI's build brings gigabytes of CUDA libraries.
  - mkl=2025  # As in cpu.yml, to share the download.
