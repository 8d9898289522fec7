# The short way in. CMake is the build; these targets also install what it needs on Debian or Ubuntu.
#
#   make demo      classify a picture with the small model in demo/
#   make test      run the tests
#   make           build the library and the command
#   make install   install them under PREFIX

BUILD ?= build
PREFIX ?= /usr/local
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
CMAKE_FLAGS ?=

PACKAGES = gcc libc6-dev cmake libpng-dev libjpeg-dev libsndfile1-dev libcjson-dev libzip-dev \
	opencl-c-headers
CONFIGURE = cmake -S . -B $(BUILD) -DCMAKE_BUILD_TYPE=Release $(CMAKE_FLAGS)
COMPILE = cmake --build $(BUILD) --parallel $(JOBS)
MAKEFLAGS += --no-print-directory

.PHONY: all demo test install clean
.NOTPARALLEL:

all:
	@tools/install-packages $(PACKAGES)
	$(CONFIGURE)
	$(COMPILE)

demo:
	@tools/install-packages $(PACKAGES)
	$(CONFIGURE)
	$(COMPILE) --target isonn_cli
	$(BUILD)/cli/isonn run demo/shapes.tflite demo/star.png --labels demo/labels.txt

test:
	@tools/install-packages $(PACKAGES) libcmocka-dev
	$(CONFIGURE) -DISONN_TESTS=ON
	$(COMPILE)
	cd $(BUILD) && ctest --output-on-failure --no-tests=error --parallel $(JOBS)

install: all
	cmake --install $(BUILD) --prefix $(PREFIX)
	-if [ "$$(id -u)" = 0 ] && [ -z "$(DESTDIR)" ]; then ldconfig; fi

clean:
	cmake --build $(BUILD) --target clean
