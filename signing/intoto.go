package signing

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/opencontainers/go-digest"
)

const (
	inTotoType        = "https://in-toto.io/Statement/v1"
	inTotoPayloadType = "application/vnd.in-toto+json"
	manifestSubject   = "manifest"
)

// Subjects are the digests, each "sha256:HEX", that a statement is about.
// Neither names a registry, so a signature still holds after a promotion.
type Subjects struct {
	Manifest string `json:"manifest,omitempty"` // the OCI manifest
	Archive  string `json:"archive,omitempty"`  // the .skill file
}

// inToto is a statement as it is signed.
type inToto struct {
	Type          string          `json:"_type"`
	Subject       []subject       `json:"subject"`
	PredicateType string          `json:"predicateType"`
	Predicate     json.RawMessage `json:"predicate"`
}

type subject struct {
	Name   string            `json:"name"`
	Digest map[string]string `json:"digest"`
}

// carriedKey is the part of each of our predicates that holds the signer's
// public key, for which a bundle has no place.
type carriedKey struct {
	PublicKey string `json:"public_key"`
}

// encodeStatement returns the payload to sign. publicKey is "" for keyless.
func encodeStatement(subjects Subjects, predicate Predicate, publicKey string) ([]byte, error) {
	statement := inToto{Type: inTotoType, PredicateType: predicate.PredicateType()}
	for _, named := range [][2]string{{manifestSubject, subjects.Manifest}, {predicate.archiveName(), subjects.Archive}} {
		if named[1] == "" {
			continue
		}
		sum, err := parseDigest(named[1])
		if err != nil {
			return nil, err
		}
		statement.Subject = append(statement.Subject, subject{named[0], map[string]string{"sha256": sum.Encoded()}})
	}
	if len(statement.Subject) == 0 {
		return nil, errors.New("a statement needs a subject")
	}
	if release, ok := predicate.(Release); ok {
		release.Evals = release.Evals.counted()
		predicate = release
	}
	var err error
	if statement.Predicate, err = encodePredicate(predicate, publicKey); err != nil {
		return nil, err
	}
	return json.Marshal(statement)
}

func encodePredicate(predicate Predicate, publicKey string) ([]byte, error) {
	data, err := json.Marshal(predicate)
	if err != nil || publicKey == "" {
		return data, err
	}
	key, err := json.Marshal(carriedKey{publicKey})
	if err != nil {
		return nil, err
	}
	// Unmarshalling two objects into one map joins them.
	var fields map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(data, &fields), json.Unmarshal(key, &fields)); err != nil {
		return nil, err
	}
	return json.Marshal(fields)
}

func parseDigest(text string) (digest.Digest, error) {
	sum, err := digest.Parse(text)
	if err != nil || sum.Algorithm() != digest.SHA256 {
		return "", fmt.Errorf("%q is not a SHA-256 digest", text)
	}
	return sum, nil
}

// decodeStatement reads a payload that is not yet verified. It also returns
// the public key that the payload carries, if any.
func decodeStatement(payload []byte) (*Statement, string, error) {
	var raw inToto
	if err := json.Unmarshal(payload, &raw); err != nil {
		return nil, "", err
	}
	statement := &Statement{PredicateType: raw.PredicateType}
	var predicate Predicate
	switch raw.PredicateType {
	case ReleaseType:
		statement.Kind, statement.Release = KindRelease, new(Release)
		predicate = statement.Release
	case ApprovalType:
		statement.Kind, statement.Approval = KindApproval, new(Approval)
		predicate = statement.Approval
	case YankType:
		statement.Kind, statement.Yank = KindYank, new(Yank)
		predicate = statement.Yank
	case CosignType:
		statement.Kind = KindSignature
		return statement, "", nil
	default:
		statement.Kind = KindOther
		return statement, "", nil
	}

	var key carriedKey
	if err := errors.Join(json.Unmarshal(raw.Predicate, predicate), json.Unmarshal(raw.Predicate, &key)); err != nil {
		return nil, "", err
	}
	if statement.Release != nil {
		statement.Release.Evals = statement.Release.Evals.counted()
	}
	for _, s := range raw.Subject {
		if sum := "sha256:" + s.Digest["sha256"]; s.Name == manifestSubject {
			statement.Subjects.Manifest = sum
		} else {
			statement.Subjects.Archive = sum
		}
	}
	return statement, key.PublicKey, nil
}
