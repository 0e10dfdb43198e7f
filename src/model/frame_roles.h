/* What a frame on top of a sampled stack says about the sample, going by its method's name. */
#pragma once

#include "model/model.h"

enum frame_role {
    ROLE_NOT_YET_KNOWN,
    ROLE_PLAIN,
    ROLE_NAMELESS,
    ROLE_POLL,
    ROLE_BLOCK, /* does nothing but give up the processor */
    ROLE_WAIT,  /* waits if it is in native code, and may be at work otherwise */
    ROLE_BRIDGE
};

enum frame_role model_frame_role(const struct model *model, uint32_t id);
