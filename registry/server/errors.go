package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
)

// The error codes of the OCI distribution specification, and distribution's for the rest.
const (
	codeBlobUnknown     = "BLOB_UNKNOWN"
	codeUploadUnknown   = "BLOB_UPLOAD_UNKNOWN"
	codeDenied          = "DENIED"
	codeDigestInvalid   = "DIGEST_INVALID"
	codeManifestInvalid = "MANIFEST_INVALID"
	codeManifestUnknown = "MANIFEST_UNKNOWN"
	codeNameInvalid     = "NAME_INVALID"
	codeNameUnknown     = "NAME_UNKNOWN"
	codeSizeInvalid     = "SIZE_INVALID"
	codeTooManyRequests = "TOOMANYREQUESTS"
	codeUnauthorized    = "UNAUTHORIZED"
	codeUnavailable     = "UNAVAILABLE"
	codeUnknown         = "UNKNOWN"
	codeUnsupported     = "UNSUPPORTED"
)

const challenge = `Basic realm="skillpm-registry"`

// rejection is an error that its client is told of. Any other error is only
// logged, since it may name the server's files or buckets.
type rejection struct {
	status  int
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *rejection) Error() string { return r.Message }

func reject(status int, code, format string, args ...any) error {
	return &rejection{status, code, fmt.Sprintf(format, args...)}
}

func deny(format string, args ...any) error {
	return reject(http.StatusForbidden, codeDenied, format, args...)
}

func unauthorized(cause error) error {
	return reject(http.StatusUnauthorized, codeUnauthorized, "%v", cause)
}

func rejectionOf(err error) *rejection {
	if known, ok := errors.AsType[*rejection](err); ok {
		return known
	}
	return &rejection{http.StatusInternalServerError, codeUnknown, "the registry failed; its log has the cause"}
}

func writeError(w http.ResponseWriter, err error) {
	answer := rejectionOf(err)
	switch answer.status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", challenge)
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, answer.status, "application/json", map[string][]*rejection{"errors": {answer}})
}

func writeJSON(w http.ResponseWriter, status int, mediaType string, value any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // it fails only if the client has gone
}
