// Package cloudwatchapi serves CloudWatch's reads of metrics over JSON, CBOR
// and Query.
package cloudwatchapi

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/clock"
	"github.com/sluice/sluice/internal/awsapi"
	"github.com/sluice/sluice/internal/metrics"
)

type server struct {
	store *metrics.Store
	clock *clock.Clock
}

// Handler returns the service monitoring of an [awsapi.Router].
func Handler(store *metrics.Store, clock *clock.Clock) http.Handler {
	s := &server{store, clock}
	api := &awsapi.API{
		Namespace:   "http://monitoring.amazonaws.com/doc/2010-08-01/",
		ErrorPrefix: "com.amazonaws.cloudwatch#",
		Errors: map[awserr.Code]awsapi.ErrorShape{
			awserr.InvalidParameterValue: {QueryCode: "InvalidParameterValue"},
			awserr.MissingParameter:      {QueryCode: "MissingParameter"},
			invalidCombination:           {QueryCode: "InvalidParameterCombination"},
		},
	}
	awsapi.Register(api, "GetMetricStatistics", s.getMetricStatistics)
	awsapi.Register(api, "GetMetricData", s.getMetricData)
	awsapi.Register(api, "ListMetrics", s.listMetrics)
	return api
}

const (
	invalidCombination awserr.Code = "InvalidParameterCombinationException"
	invalidNextToken   awserr.Code = "InvalidNextToken"
)

func require(parameter string, given bool) error {
	if given {
		return nil
	}
	return awserr.New(awserr.MissingParameter, "The parameter %s is required.", parameter)
}

func scopeOf(ctx context.Context) metrics.Scope {
	call := awsapi.CallOf(ctx)
	return metrics.Scope{Region: call.Region, Account: call.Account}
}

// offsetOf reads a NextToken, which counts what the pages before have held.
func offsetOf(token string) (int, error) {
	offset, err := strconv.ParseUint(token, 10, 31)
	if err != nil && token != "" {
		return 0, awserr.New(invalidNextToken, "The NextToken %q is not one that this server gave.", token)
	}
	return int(offset), nil
}

type listMetricsInput struct {
	Namespace, MetricName string
	Dimensions            []metrics.Dimension // one without a Value matches any
	RecentlyActive        string
	OwningAccount         string
	NextToken             string
}

type listMetricsOutput struct {
	Metrics   []metrics.Metric
	NextToken string `json:",omitempty"`
}

const metricsPerPage = 500

func (s *server) listMetrics(ctx context.Context, in *listMetricsInput) (*listMetricsOutput, error) {
	offset, err := offsetOf(in.NextToken)
	if err != nil {
		return nil, err
	}
	within, ok := map[string]time.Duration{"": 14 * 24 * time.Hour, "PT3H": 3 * time.Hour}[in.RecentlyActive]
	if !ok {
		return nil, awserr.Invalid("The parameter RecentlyActive must be a value in the set [PT3H].")
	}
	scope := scopeOf(ctx)
	found := slices.DeleteFunc(s.store.List(scope, s.clock.Wall().Add(-within)), func(m metrics.Metric) bool {
		return !in.matches(m, scope.Account)
	})
	out := &listMetricsOutput{Metrics: append([]metrics.Metric{}, found[min(offset, len(found)):]...)}
	if len(out.Metrics) > metricsPerPage {
		out.Metrics, out.NextToken = out.Metrics[:metricsPerPage], strconv.Itoa(offset+metricsPerPage)
	}
	return out, nil
}

func (in *listMetricsInput) matches(m metrics.Metric, account string) bool {
	for _, want := range in.Dimensions {
		if !slices.ContainsFunc(m.Dimensions, func(d metrics.Dimension) bool { return d.Name == want.Name && allows(want.Value, d.Value) }) {
			return false
		}
	}
	return allows(in.Namespace, m.Namespace) && allows(in.MetricName, m.MetricName) && allows(in.OwningAccount, account)
}

// allows reports whether an optional filter lets a value through.
func allows(filter, value string) bool { return filter == "" || filter == value }
