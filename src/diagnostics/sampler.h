/* Puts the kernel's samples of a process into the trace that its runtime sends.
 *
 * They take the form of the runtime's own ThreadSample, so that every reader of traces knows them,
 * and a version of their own. Readers sort events only between sequence points, so a sample waits
 * until the runtime sends a block that is later than it, or has been silent for a while. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

struct sampler;

/* The error says why the kernel cannot sample this process. */
MUST_USE npgo_error *sampler_open(int process, struct sampler **sampler);
/* Call at least a few times a second, with what the runtime has sent and earlier calls did not use.
 * Appends the next part of the whole trace to `out`, and returns how many bytes it used: all but
 * the first few of a block, and those too if no more will come. */
size_t sampler_merge(struct sampler *sampler, struct bytes sent, bool is_last, struct buffer *out);
/* Takes NULL too. */
void sampler_close(struct sampler *sampler);
