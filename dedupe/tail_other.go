//go:build !linux && !darwin

package dedupe

import (
	"errors"
	"os"
)

// Other systems do not all promise that a mapping and plain writes see each other.

func mapFile(*os.File, int64, int) ([]byte, error) { return nil, errors.ErrUnsupported }

func unmapFile([]byte) error { return errors.ErrUnsupported }
