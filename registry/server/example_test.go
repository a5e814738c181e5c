package server_test

import (
	"context"
	"fmt"
	"log"
	"net/http"
	"net/http/httptest"
	"os"

	"github.com/skillpm/skillpm/registry/server"
)

func Example() {
	dir, err := os.MkdirTemp("", "registry")
	if err != nil {
		log.Fatal(err)
	}
	registry, err := server.Open(context.Background(), server.Options{DataDir: dir, Public: true})
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	defer registry.Close()

	// It is an http.Handler, to be served like any other.
	answer := httptest.NewRecorder()
	registry.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/v2/_catalog", nil))
	fmt.Print(answer.Body)
	// Output: {"repositories":[]}
}
