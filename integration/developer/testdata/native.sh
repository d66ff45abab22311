#!/usr/bin/env bash
# Compiles an addon for Node.js and a module for Python.
set -euo pipefail
cd "$(mktemp -d)"

echo '{"name": "addon", "version": "1.0.0"}' >package.json
echo '{"targets": [{"target_name": "addon", "sources": ["addon.cc"]}]}' >binding.gyp
cat >addon.cc <<'END'
#include <node_api.h>
NAPI_MODULE_INIT() { napi_create_int32(env, 42, &exports); return exports; }
END
npm install --offline --no-audit >/dev/null
node -p '"node " + require("./build/Release/addon")'

cat >module.c <<'END'
#include <Python.h>
#include <ffi.h>
#include <libpq-fe.h>
#include <openssl/ssl.h>
#include <zlib.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "module"};
PyMODINIT_FUNC PyInit_module(void) { return PyModule_Create(&module); }
END
read -ra flags <<<"$(pkg-config --cflags python3 libpq)"
cc -shared -fPIC "${flags[@]}" -o module.so module.c
python -c 'import module; print("python", module.__name__)'
