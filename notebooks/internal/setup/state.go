package setup

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2/maybe"
)

// locked runs work while no other set-up works on the same part. The operating
// system frees the lock of a process that dies.
func (s Site) locked(ctx context.Context, part string, work func() error) error {
	if err := os.MkdirAll(s.path("locks"), 0o755); err != nil {
		return homeError(err)
	}
	lock := flock.New(s.path("locks", part))
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	return work()
}

// scratch returns a new, empty folder for a part whose lock the caller holds,
// and removes those that earlier attempts left. The name is new each time,
// since an installer can outlive the set-up that started it.
func (s Site) scratch(part string) (string, error) {
	parent := s.path("parts", part)
	_ = os.RemoveAll(parent)
	if err := os.MkdirAll(parent, 0o755); err != nil {
		return "", err
	}
	return os.MkdirTemp(parent, "")
}

// note returns what was recorded when a part was installed, or "".
func (s Site) note(part string) string {
	text, _ := os.ReadFile(s.path("installed", part))
	return string(text)
}

// record marks a part as whole.
func (s Site) record(part, note string) error {
	return writeFile(s.path("installed", part), []byte(note))
}

// writeFile replaces a file in one step, making its folder if need be.
func writeFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return maybe.WriteFile(path, data, 0o644)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// digest returns a short name that changes whenever one of the texts does.
func digest(texts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(texts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
