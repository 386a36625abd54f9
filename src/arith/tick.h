#include "arith/arith.h"
