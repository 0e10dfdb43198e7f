/* Mono's side of profiles: how it spells signatures, what it makes of shared generic code, and its
 * own file format, the .aotprofile. */
#pragma once

#include "profile/profile.h"

#define AOTPROFILE_MAGIC "AOTPROFILE"

/* Appends the instantiated signature as Mono prints it, in events and in an .aotprofile:
 * "bool(System.ReadOnlySpan`1<char>,int16&)". False if it cannot be instantiated. */
bool mono_spell_signature(struct buffer *out, const struct method *method);
/* Appends "Namespace.Outer/Inner" for a definition. */
void mono_spell_name(struct buffer *out, const struct type *definition);

/* Mono has no __Canon, but shares code among reference types all the same: object stands in. */
const struct method *mono_concrete_method(const struct method *method);
/* The method as an .aotprofile would name it; NULL if it cannot. */
const struct method *mono_described_method(const struct method *method);

/* A profile over the same type system that Mono's compiler accepts. It keeps weights and ranks. */
npgo_profile *mono_profile_from(const npgo_profile *profile);

/* Methods are bound where there are assemblies, and otherwise keep described signatures. */
MUST_USE npgo_error *aotprofile_read(struct bytes file, npgo_profile *profile);
/* Returns how many methods the format cannot name. */
size_t aotprofile_write(const npgo_profile *profile, struct buffer *out);

/* Fails if the profile came from an .aotprofile with no assemblies to complete its signatures;
 * otherwise warns of those that stayed incomplete, which a writer must pass over. */
MUST_USE npgo_error *mono_check_described(const npgo_profile *profile, const struct npgo_log *log);

static inline bool method_is_described(const struct method *method)
{
    return signature_description(method->declared) != NULL;
}
