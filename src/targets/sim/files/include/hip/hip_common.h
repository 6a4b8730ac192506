#pragma once

#include "../hipsim/qualifiers.h"
