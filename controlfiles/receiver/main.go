// Command receiver is an example of a service for the API target. It stores
// each request as a file, named by its time of arrival and its key.
//
//	go run ./controlfiles/receiver -listen 127.0.0.1:8080 -dir received
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"
)

func main() {
	address := flag.String("listen", "127.0.0.1:8080", "where to listen")
	dir := flag.String("dir", "received", "the folder for the requests")
	flag.Parse()
	listener, err := net.Listen("tcp", *address)
	if err = errors.Join(err, os.MkdirAll(*dir, 0o700)); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("listening on http://%s/changes\n", listener.Addr())
	routes := http.NewServeMux()
	routes.Handle("POST /changes", &inbox{dir: *dir})
	log.Fatal((&http.Server{Handler: routes, ReadHeaderTimeout: time.Minute}).Serve(listener))
}

type inbox struct {
	dir string
	mu  sync.Mutex
}

func (in *inbox) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	key := strings.Trim(r.Header.Get("Idempotency-Key"), `"`)
	if !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(key) {
		http.Error(w, "an Idempotency-Key is needed", http.StatusBadRequest)
		return
	}
	extension := ".xml"
	if strings.Contains(r.Header.Get("Content-Type"), "json") {
		extension = ".json"
	}
	if err := in.store(key+extension, r.Body); err != nil {
		w.Header().Set("Retry-After", "10")
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	// Only now: the loader never sends again what it has a receipt for.
	w.WriteHeader(http.StatusNoContent)
}

func (in *inbox) store(name string, body io.Reader) error {
	in.mu.Lock()
	defer in.mu.Unlock()
	file, err := os.Create(filepath.Join(in.dir, ".arriving"))
	if err != nil {
		return err
	}
	_, err = io.Copy(file, body)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	folder, err := os.Open(in.dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(0)
	if err != nil {
		return err
	}
	for _, stored := range names {
		if strings.HasSuffix(stored, name) { // a repeat, after an answer was lost
			return folder.Sync()
		}
	}
	if err := os.Rename(file.Name(), filepath.Join(in.dir, fmt.Sprintf("%d-%s", time.Now().UnixNano(), name))); err != nil {
		return err
	}
	return folder.Sync()
}
