#pragma once

#include "remote/open_job.hpp"

namespace overlap::remote {

/// Throws `InputError` for an option that is out of range, or names a rank that does not serve.
void require_valid(const RemoteOptions& options, const Channel& channel);

/// Ranks the places as `select` does. Throws `NoDevice` if there is none.
Decision decide(Client& client, const OpenJob& job, const RemoteOptions& options);

}  // namespace overlap::remote
