package sluice

import (
	"io"
	"maps"
	"net/http"

	"github.com/go-chi/chi/v5"

	"github.com/sluice/sluice/internal/httpapi/awsapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/cloudwatchapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/dynamodbapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/eventsapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/lambdaapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/logsapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/s3api"
	"github.com/sluice/sluice/internal/httpapi/awsapi/secretsapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/snsapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/sqsapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/ssmapi"
	"github.com/sluice/sluice/internal/httpapi/awsapi/stsapi"
	"github.com/sluice/sluice/internal/httpapi/guard"
	"github.com/sluice/sluice/internal/httpapi/web"
)

// routes gives sluice's own paths to package web, and all others to AWS's APIs.
func (s *Server) routes() http.Handler {
	r := chi.NewRouter()
	apis := s.apis()
	r.Use(guard.Middleware(s.options.AllowHosts), s3First(apis))
	r.Get("/healthz", s.health)
	web.Routes(r, s.inspection())
	r.NotFound(web.Welcome(apis).ServeHTTP)
	return r
}

// s3First keeps sluice's own paths from hiding a bucket or a key, such as api/v1.json.
func s3First(apis http.Handler) func(http.Handler) http.Handler {
	return func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path != "/" && awsapi.AddressedToS3(r) {
				apis.ServeHTTP(w, r)
			} else {
				next.ServeHTTP(w, r)
			}
		})
	}
}

func (s *Server) health(w http.ResponseWriter, _ *http.Request) {
	if !s.resumed.Load() {
		http.Error(w, "sluice is starting", http.StatusServiceUnavailable)
		return
	}
	if err := s.offsets().Sync(); err != nil {
		http.Error(w, err.Error(), http.StatusServiceUnavailable)
		return
	}
	_, _ = io.WriteString(w, "ok\n")
}

// newAPIs builds the router that s.apis returns.
func (s *Server) newAPIs() *awsapi.Mux {
	o := s.options
	lambda := chi.NewRouter()
	lambdaapi.Routes(lambda, lambdaapi.Options{
		Functions: s.functions, Mappings: s.mappings, CheckCodeAllowed: s.checkCodeAllowed,
	})
	services := map[string]http.Handler{
		"lambda":         lambda,
		"sns":            snsapi.Handler(snsapi.Options{Topics: s.topics, Log: o.Logger}),
		"monitoring":     cloudwatchapi.Handler(s.metrics, s.clock),
		"logs":           logsapi.Handler(s.logs),
		"sts":            stsapi.Handler(),
		"sqs":            sqsapi.Handler(sqsapi.Options{Queues: s.queues, Log: o.Logger}),
		"dynamodb":       dynamodbapi.Handler(dynamodbapi.Options{Tables: s.tables, Log: o.Logger}),
		"events":         eventsapi.Handler(eventsapi.Options{Events: s.buses, Log: o.Logger}),
		"s3":             s3api.Handler(s3api.Options{Buckets: s.buckets, Clock: s.clock, Log: o.Logger}),
		"secretsmanager": secretsapi.Handler(secretsapi.Options{Secrets: s.parameters, Clock: s.clock, Log: o.Logger}),
		"ssm":            ssmapi.Handler(ssmapi.Options{Parameters: s.parameters, Log: o.Logger}),
	}
	fallback := s.emulators.route(services, o.Fallback)
	maps.Copy(services, o.Services)
	return awsapi.Router(awsapi.Options{
		Services: services, Fallback: fallback, Region: o.Region, Account: o.Account, Strict: o.Strict,
		Actor: s.functions.Actor, Sockets: s.functions.Sockets, Journal: s.journal, Clock: s.clock, Intercept: o.Intercept,
	})
}
