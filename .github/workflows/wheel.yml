name: wheel

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-24.04
    # The wheel needs a C library no older than the one that it was built with.
    container: debian:12
    timeout-minutes: 45
    steps:
      - name: Install nvcc
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates curl git make
          curl --fail --silent --show-error --location --output keyring.deb \
            https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64/cuda-keyring_1.1-1_all.deb
          dpkg --install keyring.deb
          apt-get update
          apt-get install --yes --no-install-recommends cuda-nvcc-13-0 cuda-cudart-dev-13-0
          echo /usr/local/cuda-13.0/bin >>"$GITHUB_PATH"
      - uses: actions/checkout@v4
      - run: make wheel
      - name: Check that it has the CUDA back end
        run: build-wheel/bintally info | grep "no NVIDIA driver"
      - uses: actions/upload-artifact@v4
        with:
          name: wheel
          path: build-wheel/wheel/*.whl
          if-no-files-found: error

  test:
    needs: build
    runs-on: ubuntu-24.04
    # These have no compiler, and none of the file libraries.
    container: python:${{ matrix.python }}-slim
    strategy:
      matrix:
        python: ["3.11", "3.14"]
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: wheel
          path: build-wheel/wheel
      - run: pip install -r python/requirements.txt hypothesis pillow pytest scipy tifffile
      - run: pip install build-wheel/wheel/*.whl
      - run: pytest --build=build-wheel tests/python/test_wheel.py tests/python/test_calls.py
