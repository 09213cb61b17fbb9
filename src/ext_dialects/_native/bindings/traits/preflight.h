#pragma once

namespace ext {

/// Has `PassManager.run` raise the verifier's error if our ops are not sound.
void installPreflight();

} // namespace ext
