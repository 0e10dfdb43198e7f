/* The .mibc file: an assembly whose IL is never run, but read as data. docs/profiles.md has the
 * layout. */
#pragma once

#include "profile/profile.h"

#define MIBC_DICTIONARY "AssemblyDictionary"
#define MIBC_CONFIG "MibcConfig"

#define RECORD_WEIGHT "ExclusiveWeight"
#define RECORD_CALLS "WeightedCallData"
#define RECORD_PROBES "InstrumentationDataStart"
#define RECORD_PROBES_END "InstrumentationDataEnd"
/* Our own. Other readers pass over a name that they do not know, and the number after it. */
#define RECORD_RANK "NetPgo.FirstUseRank"
#define RECORD_OSR "NetPgo.ReplacedInLoop"
#define RECORD_BODY_HASH "NetPgo.BodyHash"

enum mibc_opcode {
    MIBC_NOP = 0x00,
    MIBC_LDC_I4_M1 = 0x15,
    MIBC_LDC_I4_0 = 0x16,
    MIBC_LDC_I4_8 = 0x1E,
    MIBC_LDC_I4_S = 0x1F,
    MIBC_LDC_I4 = 0x20,
    MIBC_LDC_I8 = 0x21,
    MIBC_LDC_R4 = 0x22,
    MIBC_LDC_R8 = 0x23,
    MIBC_POP = 0x26,
    MIBC_RET = 0x2A,
    MIBC_LDSTR = 0x72,
    MIBC_LDTOKEN = 0xD0,
};

typedef VEC(const struct assembly *) assembly_vec;

/* The assemblies that name a method's group: its owner's, then, sorted, the others that define its
 * generic arguments. crossgen2 reads a group only if it is compiling them all. */
void mibc_group_of(const struct method *method, assembly_vec *group);

/* Fills an empty buffer with the bare PE file. */
MUST_USE npgo_error *mibc_write(const npgo_profile *profile, struct buffer *out);
/* Fills an empty profile from the bare PE file. */
MUST_USE npgo_error *mibc_read(struct bytes file, const char *path, npgo_profile *profile);
