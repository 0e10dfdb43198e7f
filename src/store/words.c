#include "store/words.h"

#include "model/model.h"

static const char *const TYPE_KINDS[] = {
    [MODEL_TYPE_DEFINITION] = "definition", [MODEL_TYPE_VECTOR] = "vector",
    [MODEL_TYPE_ARRAY] = "array",           [MODEL_TYPE_POINTER] = "pointer",
    [MODEL_TYPE_BYREF] = "byref",           [MODEL_TYPE_OPAQUE] = "opaque",
};

static const char *const IDENTITIES[] = {
    [IDENTITY_EXACT] = "exact",
    [IDENTITY_TOKEN] = "token",
    [IDENTITY_NAME] = "name",
    [IDENTITY_DYNAMIC] = "dynamic",
};

static const char *const TIERS[] = {
    [TIER_MIN_OPTS] = "minopts",
    [TIER_OPTIMIZED] = "optimized",
    [TIER_0] = "tier0",
    [TIER_1] = "tier1",
    [TIER_1_OSR] = "tier1-osr",
    [TIER_0_INSTRUMENTED] = "tier0-instrumented",
    [TIER_1_INSTRUMENTED] = "tier1-instrumented",
};

static const char *const RUNTIMES[] = {
    [MODEL_RUNTIME_CORECLR] = "CoreCLR", [MODEL_RUNTIME_MONO] = "Mono"};

static const char *const STATES[] = {
    [SAMPLE_RUNNING] = "running",
    [SAMPLE_NATIVE] = "native",
    [SAMPLE_WAITING] = "waiting",
    [SAMPLE_BRIDGE_WAIT] = "bridge-wait",
};

static const char *const PAUSES[] = {[PAUSE_GC] = "gc", [PAUSE_BRIDGE] = "bridge"};

static const char *const INCIDENTS[] = {
    [INCIDENT_ALLOCATION] = "allocation",
    [INCIDENT_LOCK_WAIT] = "lock",
    [INCIDENT_ASSEMBLY_LOAD] = "assembly",
    [INCIDENT_TYPE_LOAD] = "type",
};

const struct words INCIDENT_WORDS = {INCIDENTS, COUNT_OF(INCIDENTS)};
const struct words TYPE_KIND_WORDS = {TYPE_KINDS, COUNT_OF(TYPE_KINDS)};
const struct words IDENTITY_WORDS = {IDENTITIES, COUNT_OF(IDENTITIES)};
const struct words TIER_WORDS = {TIERS, COUNT_OF(TIERS)};
const struct words RUNTIME_WORDS = {RUNTIMES, COUNT_OF(RUNTIMES)};
const struct words STATE_WORDS = {STATES, COUNT_OF(STATES)};
const struct words PAUSE_WORDS = {PAUSES, COUNT_OF(PAUSES)};

unsigned words_value(const struct words *words, const char *word, unsigned otherwise)
{
    for (unsigned value = 0; value < words->count; value++)
        if (words->items[value] && strcmp(words->items[value], word) == 0)
            return value;
    return otherwise;
}
