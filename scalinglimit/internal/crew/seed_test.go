package crew

import (
	"cmp"
	"flag"
	"os"
)

// The property tests are seeded. RAPID_SEED picks other cases.
func init() { _ = flag.Set("rapid.seed", cmp.Or(os.Getenv("RAPID_SEED"), "1")) }
