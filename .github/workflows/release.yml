# A tag such as v0.1.0 drafts a release with the wheel and the tarball, and builds the images. They
# are pushed if the repository's variable IMAGE_REPOSITORY says where, as HOST/OWNER/NAME.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - name: Check that the tag names this version
        run: |
          grep --fixed-strings "project(roam VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
          grep --fixed-strings --line-regexp "version = \"${GITHUB_REF_NAME#v}\"" python/pyproject.toml

  packages:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - run: ./run package
      - run: ./run wheel
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: >
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md
          build/wheel-*/*.whl build/cpu/roam-*.tar.gz build/cpu/roam-*.tar.gz.sha256

  images:
    needs: version
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    permissions:
      contents: read
      packages: write
    strategy:
      fail-fast: false
      matrix:
        include:
          - {name: cpu, target: roam, flavour: cpu}
          - {name: cuda, target: roam, flavour: cuda}
          - {name: python, target: python, flavour: cpu}
    steps:
      - uses: actions/checkout@v5
      - name: Make room for CUDA's libraries
        if: matrix.flavour == 'cuda'
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet /opt/ghc /opt/hostedtoolcache
      - name: Build
        run: >
          docker build -f deploy/Dockerfile -t built --target ${{ matrix.target }}
          --build-arg FLAVOUR=${{ matrix.flavour }} .
      - name: Push
        if: vars.IMAGE_REPOSITORY != ''
        env:
          REPOSITORY: ${{ vars.IMAGE_REPOSITORY }}
          REGISTRY_USER: ${{ vars.REGISTRY_USER || github.actor }}
          REGISTRY_TOKEN: ${{ secrets.REGISTRY_TOKEN || github.token }}
        run: |
          image=$REPOSITORY:${GITHUB_REF_NAME#v}-${{ matrix.name }}
          docker login "${REPOSITORY%%/*}" --username "$REGISTRY_USER" --password-stdin <<<"$REGISTRY_TOKEN"
          docker tag built "$image"
          docker push "$image"
