package guard

import (
	"net/http"
	"net/http/httptest"
	"testing"
)

func TestOnlyDirectRequestsForKnownNamesPass(t *testing.T) {
	handler := Guard{Hosts: []string{"db.example.com"}}.Wrap(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	for _, c := range []struct {
		host, header, value string
		want                int
	}{
		{"127.0.0.1:8080", "", "", 200},
		{"[::1]:8080", "", "", 200},
		{"localhost:8080", "Sec-Fetch-Site", "none", 200},
		{"localhost:8080", "Origin", "http://localhost:8080", 200},
		{"minke", "", "", 200},
		{"minke.default.svc.cluster.local", "", "", 200},
		{"DB.example.com.:8080", "", "", 200},
		{"other.example.com:8080", "", "", 403},
		{"localhost.example.com", "", "", 403},
		{"127.0.0.1.example.com", "", "", 403},
		{"localhost:8080", "Sec-Fetch-Site", "cross-site", 403},
		{"localhost:8080", "Sec-Fetch-Site", "same-site", 403},
		{"localhost:8080", "Origin", "http://localhost:3000", 403},
		{"localhost:8080", "Origin", "null", 403},
		{"localhost:8080", "Referer", "https://example.com/page", 403},
	} {
		request, reply := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.Host = c.host
		request.Header.Set(c.header, c.value)
		handler.ServeHTTP(reply, request)
		if reply.Code != c.want || reply.Header().Get("X-Content-Type-Options") != "nosniff" {
			t.Errorf("%+v: got %d, %v", c, reply.Code, reply.Header())
		}
	}
}
