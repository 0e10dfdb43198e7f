/* Mono's side of profiles: how it spells signatures, what it makes of shared generic code, and its
 * own file format, the .aotprofile. */
#pragma once

#include "profile/profile.h"

#define AOTPROFILE_MAGIC "AOTPROFILE"
/* In code that all reference types share, a variable T is called T_REF. */
#define MONO_SHARED_REFERENCE "_REF"

/* Appends the instantiated signature as Mono prints it, in events and in an .aotprofile:
 * "bool(System.ReadOnlySpan`1<char>,int16&)". False if it cannot be instantiated. */
bool mono_spell_signature(struct buffer *out, const struct method *method);
/* The same as it is declared, with its variables as !0 and !!0; and one type. */
void mono_spell_declared(struct buffer *out, const struct signature *declared);
void mono_spell_type(struct buffer *out, const struct type *type);
/* "System.Int32" for "int"; any other name as it is. */
const char *mono_keyword_meaning(const char *name);
/* Appends "Namespace.Outer/Inner" for a definition. */
void mono_spell_name(struct buffer *out, const struct type *definition);

/* The method as an .aotprofile would name it; NULL if it cannot. */
const struct method *mono_described_method(const struct method *method);

/* These two give a profile over the same type system, with what the format can hold for Mono. It
 * has no __Canon, but shares code among reference types all the same, so object stands in. */
npgo_profile *mono_profile_as_mibc(const npgo_profile *profile);
npgo_profile *mono_profile_as_aotprofile(const npgo_profile *profile, size_t *unnameable);

/* Methods are bound where there are assemblies, and otherwise keep described signatures. */
MUST_USE npgo_error *aotprofile_read(struct bytes file, npgo_profile *profile);
/* Takes what mono_profile_as_aotprofile gives. */
void aotprofile_write(const npgo_profile *profile, struct buffer *out);

/* Fails if the profile came from an .aotprofile with no assemblies to complete its signatures;
 * otherwise warns of those that stayed incomplete, which a writer must pass over. */
MUST_USE npgo_error *mono_check_described(const npgo_profile *profile, const struct npgo_log *log);

static inline bool method_is_described(const struct method *method)
{
    return signature_description(method->declared) != NULL;
}
