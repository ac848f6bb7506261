package lab

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"testing"
)

func TestAwaitAcceptsOnlyAGuardedServer(t *testing.T) {
	for status, guarded := range map[int]bool{http.StatusForbidden: true, http.StatusOK: false} {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		t.Cleanup(server.Close)
		address, _ := url.Parse(server.URL)
		dir := t.TempDir()
		for name, text := range map[string]string{
			"jpserver-1.json": `{"port": 0, "token": "another lab's"}`,
			"jpserver-2.json": `{"port": `,
			"jpserver-3.json": fmt.Sprintf(`{"port": %s, "token": "ours"}`, address.Port()),
		} {
			if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		origin, err := await(t.Context(), dir, netip.IPv4Unspecified(), "ours")
		if (err == nil) != guarded || guarded && origin != server.URL {
			t.Errorf("status %d: got %q, %v", status, origin, err)
		}
	}
}
