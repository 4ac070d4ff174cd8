# What `./run` installs for the default flavour. Keep the pins in step with cuda.yml.
channels: [conda-forge, nodefaults]
dependencies:
  # A newer LibTorch pulls MKL 2026, which FAISS links against and then fails to load.
  - libtorch=2.10=cpu_mkl*
  - libfaiss=1.10=cpu_mkl*
  - mkl=2025
  - nanoflann=1.6
  - libmujoco=3.12
  - libgrpc=1.80
  - libprotobuf=6.33
  - libabseil=20260107
  - prometheus-cpp=1.3
  - yaml-cpp=0.8
  - nlohmann_json=3.12
  - cli11=2
  - libboost-headers=1.88  # For Boost.Math.
  - highs=1.15
  - libosqp=1.0
  - eigen=5.0
  - plotly=7.1  # Only for its plotly.min.js, which reports embed.
  - libzip=1.11
  - libgd=2.3
  - freetype=2  # For the licence of the library that libgd brings.
  - zlib=1.3
  - gtest=1.17
  - gmock=1.17
  - benchmark=1.9
  - gxx=15
  # Unpinned, this follows the building machine, and roam would not start on an older C library.
  - sysroot_linux-64=2.28
  - cmake=4
  - ninja=1
  - ccache=4
