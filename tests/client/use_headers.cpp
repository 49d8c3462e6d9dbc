#include "use_headers.c" // NOLINT(bugprone-suspicious-include)
