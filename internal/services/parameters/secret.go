package parameters

import (
	"cmp"
	"crypto/sha256"
	"encoding/base32"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/base/arn"
	"github.com/sluice/sluice/internal/services/ordered"
)

// The codes of Secrets Manager's errors, beside [awserr.ResourceNotFound].
const (
	InvalidParameter awserr.Code = "InvalidParameterException"
	InvalidRequest   awserr.Code = "InvalidRequestException"
	LimitExceeded    awserr.Code = "LimitExceededException"
	ResourceExists   awserr.Code = "ResourceExistsException"
)

var (
	errNoSecret = awserr.New(awserr.ResourceNotFound, "Secrets Manager can't find the specified secret.")
	errDeleted  = awserr.New(InvalidRequest, "You can't perform this operation on the secret because it was marked for deletion.")
)

// SecretDefinition is a secret as a stack, a seed or a caller declares it. With
// an empty value, the secret has no version.
type SecretDefinition struct {
	Name string
	SecretValue
	Description, KMSKeyID string
	Tags                  map[string]string `json:",omitempty"`
}

// Secret is a secret with its versions. It must not be changed. Its JSON is a stored format.
type Secret struct {
	Name        string            `json:"name"`
	ARN         string            `json:"arn"`
	Description string            `json:"description,omitempty"`
	KMSKeyID    string            `json:"kms_key_id,omitempty"`
	Policy      string            `json:"policy,omitempty"` // stored, and not enforced
	Tags        map[string]string `json:"tags,omitempty"`
	Versions    []SecretVersion   `json:"versions,omitempty"` // oldest first
	Created     time.Time         `json:"created"`
	Changed     time.Time         `json:"changed"`
	// Deleted is when the secret was marked for deletion, and Expires is when it goes.
	Deleted time.Time `json:"deleted,omitzero"`
	Expires time.Time `json:"expires,omitzero"`
	// Declared and DeclaredValue are digests of the definition that was last put, and of its value.
	Declared      string `json:"declared,omitempty"`
	DeclaredValue string `json:"declared_value,omitempty"`
}

func (s *Secret) keys() (key, document string) { return s.Name, s.Name }

func (s *Secret) expired(now time.Time) bool { return !s.Expires.IsZero() && !now.Before(s.Expires) }

const suffixLength = 6

// SecretARN returns the ARN of a secret. Its last six characters are random on
// AWS. Here they follow from the name, so a template can refer to a secret that
// does not exist yet.
func SecretARN(region, account, name string) string {
	sum := sha256.Sum256([]byte(name))
	suffix := base32.StdEncoding.EncodeToString(sum[:])[:suffixLength]
	return arn.ARN{Service: "secretsmanager", Region: region, Account: account, Resource: "secret:" + name + "-" + suffix}.String()
}

// SecretARN returns the ARN of one of the service's secrets, given as in any call. It
// always has a suffix, which is unknown for the partial ARN of a missing secret.
func (s *Service) SecretARN(id string) string {
	if secret, err := s.Secret(id); err == nil {
		return secret.ARN
	}
	switch {
	case !strings.HasPrefix(id, "arn:"):
		return SecretARN(s.options.Region, s.options.Account, id)
	case !arnSuffix.MatchString(id):
		return id + "-??????"
	}
	return id
}

var arnSuffix = regexp.MustCompile(`-[A-Za-z0-9]{6}$`)

// secret finds a secret by its name, its ARN, or its ARN without the suffix. s.mu must be held.
func (s *Service) secret(id string) (*Secret, error) {
	prefix := arn.ARN{Service: "secretsmanager", Region: s.options.Region, Account: s.options.Account, Resource: "secret:"}
	name := strings.TrimPrefix(id, prefix.String())
	found := s.secrets.Get(name[:max(len(name)-1-suffixLength, 0)])
	if found == nil || found.ARN != id {
		found = s.secrets.Get(name)
	}
	if found == nil || found.expired(s.options.Clock.Now()) {
		return nil, errNoSecret
	}
	return found, nil
}

// Secret returns the secret with a name, an ARN or a partial ARN, even if it is marked for deletion.
func (s *Service) Secret(id string) (*Secret, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.secret(id)
}

// Secrets returns a page of secrets, and whether there are more.
func (s *Service) Secrets(q Query[Secret]) (page []*Secret, more bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := s.options.Clock.Now()
	return ordered.Page(s.secrets.Scan(q.Prefix, q.After), q.Limit, func(secret *Secret) bool {
		return !secret.expired(now) && (q.Keep == nil || q.Keep(secret))
	})
}

var secretName = regexp.MustCompile(`^[\w/+=.@!-]{1,512}$`)

// Check returns the error that PutSecret would refuse d with.
func (d SecretDefinition) Check() error {
	if !secretName.MatchString(d.Name) {
		return invalid("Invalid name %.100q. Must be a valid name containing alphanumeric characters, or any of the following: -/_+=.@!", d.Name)
	}
	return cmp.Or(d.check(), checkTags(d.Tags, InvalidParameter))
}

// define returns a copy of a secret, which may be nil, with the settings of d. It
// adds d's value, if that is not empty, as the version with an id.
func (s *Service) define(secret *Secret, d SecretDefinition, versionID string) (*Secret, error) {
	now := s.options.Clock.Now()
	next := cmp.Or(secret, &Secret{Name: d.Name, ARN: SecretARN(s.options.Region, s.options.Account, d.Name), Created: now}).clone()
	next.Description, next.KMSKeyID, next.Tags, next.Changed = d.Description, d.KMSKeyID, maps.Clone(d.Tags), now
	if d.empty() {
		return next, nil
	}
	return next, next.addVersion(SecretVersion{ID: versionID, SecretValue: d.SecretValue, Created: now})
}

func (s *Secret) clone() *Secret {
	next := *s
	next.Versions = slices.Clone(s.Versions)
	return &next
}

// PutSecret creates a secret, or makes it what d says. It adds a version only if
// d's value is not the one that was put before, so a value that was set through
// the API outlasts a restart.
func (s *Service) PutSecret(d SecretDefinition) error {
	if err := d.Check(); err != nil {
		return err
	}
	digest, valueDigest := ordered.Digest(d), ordered.Digest(d.SecretValue)
	return s.change(func() error {
		secret, _ := s.secret(d.Name)
		if secret != nil && secret.Declared == digest {
			return nil
		}
		if secret != nil && secret.DeclaredValue == valueDigest {
			d.SecretValue = SecretValue{}
		}
		next, err := s.define(secret, d, "")
		if err == nil {
			next.Declared, next.DeclaredValue, next.Deleted, next.Expires = digest, valueDigest, time.Time{}, time.Time{}
			s.secrets.Put(next)
		}
		return err
	})
}

// CreateSecret is the call of that name. versionID is its ClientRequestToken,
// with which it is safe to repeat.
func (s *Service) CreateSecret(d SecretDefinition, versionID string) (created *Secret, err error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	err = s.change(func() error {
		if created, _ = s.secret(d.Name); created == nil {
			if created, err = s.define(nil, d, versionID); err == nil {
				s.secrets.Put(created)
			}
			return err
		}
		if !created.Deleted.IsZero() {
			return awserr.New(InvalidRequest, "You can't create this secret because a secret with this name is already scheduled for deletion.")
		}
		if v := created.version(versionID); v == nil || !v.equal(d.SecretValue) {
			return awserr.New(ResourceExists, "The operation failed because the secret %s already exists.", d.Name)
		}
		return nil
	})
	return created, err
}

// editSecret replaces a secret with an edited copy, which it returns.
func (s *Service) editSecret(id string, edit func(*Secret) error) (next *Secret, err error) {
	err = s.change(func() error {
		secret, err := s.secret(id)
		if err != nil {
			return err
		}
		next = secret.clone()
		next.Changed = s.options.Clock.Now()
		if err = edit(next); err == nil {
			s.secrets.Put(next)
		}
		return err
	})
	return next, err
}

// editLiveSecret is editSecret for a call that a secret marked for deletion refuses.
func (s *Service) editLiveSecret(id string, edit func(*Secret) error) (*Secret, error) {
	return s.editSecret(id, func(secret *Secret) error {
		if !secret.Deleted.IsZero() {
			return errDeleted
		}
		return edit(secret)
	})
}

// SecretUpdate is a change to a secret. What is nil stays as it is.
type SecretUpdate struct {
	Description, KMSKeyID, Policy *string
	AddTags                       map[string]string
	RemoveTags                    []string
	// Version is added. Its ID is made up if empty, and its Stages default to AWSCURRENT.
	Version *SecretVersion
}

// UpdateSecret is the call of that name, PutSecretValue, and the calls on a secret's tags and policy.
func (s *Service) UpdateSecret(id string, u SecretUpdate) (*Secret, error) {
	return s.editLiveSecret(id, func(secret *Secret) error {
		secret.Description = *cmp.Or(u.Description, &secret.Description)
		secret.KMSKeyID = *cmp.Or(u.KMSKeyID, &secret.KMSKeyID)
		secret.Policy = *cmp.Or(u.Policy, &secret.Policy)
		secret.Tags = ordered.Edited(secret.Tags, u.AddTags, u.RemoveTags...)
		if err := checkTags(secret.Tags, InvalidParameter); err != nil || u.Version == nil {
			return err
		}
		v := *u.Version
		v.Created = secret.Changed
		return secret.addVersion(v)
	})
}

// MarkSecret is DeleteSecret with a recovery window. The secret goes after that
// many days on sluice's clock.
func (s *Service) MarkSecret(id string, days int) (*Secret, error) {
	if days < 7 || days > 30 {
		return nil, awserr.New(InvalidParameter, "The RecoveryWindowInDays value must be between 7 and 30 days (inclusive).")
	}
	return s.editSecret(id, func(secret *Secret) error {
		if secret.Deleted.IsZero() {
			secret.Deleted, secret.Expires = secret.Changed, secret.Changed.Add(time.Duration(days)*24*time.Hour)
		}
		return nil
	})
}

// RestoreSecret undoes MarkSecret.
func (s *Service) RestoreSecret(id string) (*Secret, error) {
	return s.editSecret(id, func(secret *Secret) error {
		secret.Deleted, secret.Expires = time.Time{}, time.Time{}
		return nil
	})
}

// DeleteSecret removes a secret at once. It is safe to repeat.
func (s *Service) DeleteSecret(id string) error {
	return s.change(func() error {
		if secret, _ := s.secret(id); secret != nil {
			s.secrets.Delete(secret)
		}
		return nil
	})
}
