package web

import (
	"net/http"
	"time"

	"github.com/sluice/sluice/internal/base/search"
	"github.com/sluice/sluice/internal/services/parameters"
)

// Parameters is a page of parameters or of secrets, by name.
type Parameters struct {
	Parameters []Parameter `json:"parameters"`
	Next       string      `json:"next,omitempty"`
}

// Parameter is the latest version of a parameter, or a secret.
type Parameter struct {
	Name        string `json:"name"`
	ARN         string `json:"arn"`
	Type        string `json:"type"` // a parameter's type, or Secret
	Description string `json:"description,omitempty"`
	// Value is empty for a SecureString and a secret, whose values this API never gives.
	Value    string    `json:"value,omitempty"`
	Modified time.Time `json:"modified"`
	Deleted  bool      `json:"deleted,omitempty"` // a secret is marked for deletion
}

func (s Server) parameters(r *http.Request, _ none) (Parameters, error) {
	page, err := listParameters(s, r, "ssm", s.Services.Parameters.Parameters, func(p *parameters.Parameter) Parameter {
		latest := p.Latest()
		shown := Parameter{Name: p.Name, Type: latest.Type, Description: latest.Description, Modified: latest.Modified}
		if latest.Type != parameters.SecureString {
			shown.Value = latest.Value
		}
		return shown
	})
	for i, p := range page.Parameters {
		page.Parameters[i].ARN = s.Services.Parameters.ParameterARN(p.Name)
	}
	return page, err
}

func (s Server) secrets(r *http.Request, _ none) (Parameters, error) {
	return listParameters(s, r, "secretsmanager", s.Services.Parameters.Secrets, func(p *parameters.Secret) Parameter {
		return Parameter{Name: p.Name, ARN: p.ARN, Type: "Secret", Description: p.Description, Modified: p.Changed, Deleted: !p.Deleted.IsZero()}
	})
}

// listParameters searches only what describe returns, so a search cannot be used to guess a hidden value.
func listParameters[T any](s Server, r *http.Request, service string, list func(parameters.Query[T]) ([]*T, bool), describe func(*T) Parameter) (Parameters, error) {
	wanted, err := s.pageSize(r, service)
	if err != nil {
		return Parameters{}, err
	}
	query, names := search.New(r.URL.Query().Get("contains")), s.ShortNames()
	found, more := list(parameters.Query[T]{After: r.URL.Query().Get("after"), Limit: wanted, Keep: func(value *T) bool {
		p := describe(value)
		return query.In(p.Name) || query.In(names[p.Name]) || query.In(p.Description) || query.In(p.Value)
	}})
	page := Parameters{Parameters: convertAll(found, describe)}
	if more {
		page.Next = page.Parameters[len(found)-1].Name
	}
	return page, nil
}
