/* Webcil, the container in which browser apps ship their assemblies: a PE file's sections under a
 * smaller header, usually as the second data segment of a WebAssembly module. */
#pragma once

#include "metadata/pe.h"

bool webcil_has_magic(struct bytes file);
/* Fills in as much of `pe` as reading metadata and IL needs. The bytes must outlive it. */
MUST_USE npgo_error *webcil_parse(struct bytes file, struct pe *pe);
