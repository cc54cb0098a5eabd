package seed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/sluice/sluice"
	"github.com/sluice/sluice/internal/base/catalog"
	"github.com/sluice/sluice/internal/base/textfile"
	"github.com/sluice/sluice/internal/services"
	"github.com/sluice/sluice/internal/services/parameters"
	"github.com/sluice/sluice/internal/services/s3"
)

// Apply writes the data to a server, and creates the tables and buckets that it lacks.
// It checks every entry before it writes any. Objects notify nobody.
//
// The store is the server's, or nil. It remembers the entries, so that a later start writes
// only those that are new or edited, and does not undo what handlers have done to the rest.
func (d *Data) Apply(ctx context.Context, server *sluice.Server, store catalog.Store) error {
	ledger := catalog.Table[map[string]bool]{Store: store, Kind: "seed"}
	const document = "written"
	stored, err := ledger.Load()
	if err != nil {
		return err
	}
	p := plan{Data: d, Set: services.Of(server), server: server, before: stored[document], now: map[string]bool{}, maxObject: s3.MaxObjectSize}
	if store == nil {
		p.maxObject = s3.MaxObjectSizeInMemory
	}
	for _, check := range []func(context.Context) error{p.planTables, p.planBuckets, p.planParameters, p.planSecrets} {
		if err := check(ctx); err != nil {
			return err
		}
	}
	for _, write := range p.writes {
		if err := write(); err != nil {
			return err
		}
	}
	ledger.Put(document, p.now)
	return ledger.Sync()
}

// plan gathers the writes of one Apply.
type plan struct {
	*Data
	services.Set
	server      *sluice.Server
	before, now map[string]bool // the digests of the entries of the last start, and of this one
	maxObject   int64
	writes      []func() error
}

func (p *plan) later(line int, write func() error) {
	p.writes = append(p.writes, func() error {
		if err := write(); err != nil {
			return fmt.Errorf("%s:%d: %w", p.file, line, err)
		}
		return nil
	})
}

// isNew records an entry, and reports whether the last start lacked it.
func (p *plan) isNew(entry ...string) bool {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", entry))
	digest := base64.RawStdEncoding.EncodeToString(sum[:12])
	p.now[digest] = true
	return !p.before[digest]
}

func (p *plan) refuseForwarded(line int, service string) error {
	if p.Forwarded(service) {
		return p.errorf(line, "the calls of %s go to another emulator, so handlers would not see this; seed it there with an AWS client", service)
	}
	return nil
}

func (p *plan) planBuckets(ctx context.Context) error {
	for _, b := range p.buckets {
		if err := p.refuseForwarded(b.line, "s3"); err != nil {
			return err
		}
		name := p.server.Resolve(b.name)
		_, missing := p.Buckets.Bucket(name)
		if missing != nil {
			// It stands in for a bucket outside the project, whose events the project's rules may want.
			definition := s3.Definition{Name: name, Notifications: s3.Notifications{EventBridge: true}}
			if err := definition.Check(); err != nil {
				return p.errorf(b.line, "the project has no bucket %.80q, and one cannot be created: %w", name, err)
			}
			p.later(b.line, func() error { return p.Buckets.Put(definition) })
		}
		for _, o := range b.objects {
			if o.name == "" || len(o.name) > maxKey {
				return p.errorf(o.line, "an object's key must have from 1 to %d bytes", maxKey)
			}
			digest, err := digestOf(o.value, p.maxObject)
			if err != nil {
				return p.errorf(o.line, "%s: %w", o.value, textfile.WithoutPath(err))
			}
			if p.isNew("object", name, o.name, digest) || missing != nil {
				p.later(o.line, func() error { return p.Buckets.Seed(ctx, s3.Seed{Bucket: name, Key: o.name, File: o.value}) })
			}
		}
	}
	return nil
}

const maxKey = 1024

// digestOf returns a file's SHA-256. It fails if the file cannot be read or is over limit.
func digestOf(path string, limit int64) (string, error) {
	switch info, err := os.Stat(path); {
	case err != nil:
		return "", err
	case !info.Mode().IsRegular():
		return "", errors.New("it is not a file; give each object a line")
	case info.Size() > s3.MaxObjectSize:
		return "", fmt.Errorf("it is over %d GiB, the largest object that sluice keeps; use a smaller file", s3.MaxObjectSize>>30)
	case info.Size() > limit:
		return "", fmt.Errorf("it is over %d MiB, the largest object in memory; use a smaller file, or a data directory", limit>>20)
	}
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, f)
	return string(hash.Sum(nil)), err
}

// Parameters and secrets are written as a client would write them, so that reloading
// the project does not bring its own values back.
func (p *plan) planParameters(context.Context) error {
	for _, e := range p.parameters {
		d := parameters.Definition{Name: p.server.Resolve(e.name), Value: e.value}
		d.Type, d.Tier = parameters.String, "Intelligent-Tiering"
		existing, missing := p.Parameters.Parameter(d.Name)
		if missing == nil {
			d.Settings = existing.Latest().Settings
		}
		if err := p.refuseForwarded(e.line, "ssm"); err != nil {
			return err
		}
		if err := d.Check(); err != nil {
			return p.errorf(e.line, "the parameter %.200s: %w", e.name, err)
		}
		if p.isNew("parameter", d.Name, d.Value, declaredIn(existing)) || missing != nil {
			p.later(e.line, func() error {
				_, err := p.Parameters.PutParameter(d, true)
				return err
			})
		}
	}
	return nil
}

// declaredIn returns a text that changes when the project gives a parameter another value,
// which the seed must then replace again.
func declaredIn(p *parameters.Parameter) string { return cmp.Or(p, &parameters.Parameter{}).Declared }

func (p *plan) planSecrets(context.Context) error {
	for _, e := range p.secrets {
		d := parameters.SecretDefinition{Name: p.server.Resolve(e.name), SecretValue: parameters.SecretValue{String: e.value}}
		existing, missing := p.Parameters.Secret(d.Name)
		if missing != nil {
			existing = &parameters.Secret{Name: d.Name}
		}
		d.Name = existing.Name
		if err := p.refuseForwarded(e.line, "secretsmanager"); err != nil {
			return err
		}
		if err := d.Check(); err != nil {
			return p.errorf(e.line, "the secret %.200s: %w", e.name, err)
		}
		switch isNew := p.isNew("secret", d.Name, e.value, existing.DeclaredValue); {
		case missing != nil:
			p.later(e.line, func() error {
				_, err := p.Parameters.CreateSecret(d, "")
				return err
			})
		case isNew && !existing.Deleted.IsZero():
			return p.errorf(e.line, "the secret %s is marked for deletion; restore it, or use another data directory", e.name)
		case isNew:
			p.later(e.line, func() error {
				_, err := p.Parameters.UpdateSecret(d.Name, parameters.SecretUpdate{Version: &parameters.SecretVersion{SecretValue: d.SecretValue}})
				return err
			})
		}
	}
	return nil
}
