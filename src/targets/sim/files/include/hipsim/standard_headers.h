// The C++ headers that hipcc and HIP bring in unasked. They would make every build several times
// slower, so the build adds them only to a source that does not compile without them.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdlib>
#include <new>
#include <thread>
#include <tuple>
#include <utility>

#include "qualifiers.h"
