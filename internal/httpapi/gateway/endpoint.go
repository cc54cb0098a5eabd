package gateway

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// awsDomains hold the service endpoints of every partition, plain and dual-stack.
var awsDomains = []string{
	".amazonaws.com", ".api.aws",
	".amazonaws.com.cn", ".api.amazonwebservices.com.cn",
	".amazonaws.eu", ".api.amazonwebservices.eu",
	".c2s.ic.gov", ".api.aws.ic.gov",
	".sc2s.sgov.gov", ".api.aws.scloud",
	".cloud.adc-e.uk", ".api.cloud-aws.adc-e.uk",
	".csp.hci.ic.gov", ".api.aws.hci.ic.gov",
}

var (
	// notServices are the names in a service's place that serve no AWS API.
	notServices = []string{"execute-api", "appsync-api", "appsync-realtime-api", "elb", "compute-1", "checkip", "ip-ranges"}
	// resourceHosts are the services that put a user's servers below their own endpoint,
	// as in b-1.orders.kafka.us-east-1.amazonaws.com.
	resourceHosts = []string{
		"airflow", "aoss", "cache", "dax-clusters", "docdb", "docdb-elastic", "efs", "eks", "es", "fsx", "grafana-workspace",
		"kafka", "kafka-serverless", "memorydb", "mq", "neptune", "rds", "redshift", "timestream-influxdb", "transfer",
	}
	// signingNames are those that differ from the name in the host.
	signingNames = map[string]string{"queue": "sqs", "ddb": "dynamodb", "email": "ses"}

	regionName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:[a-z]{2}|eusc)(?:-[a-z]+)+-\d+$`)
	})
)

// endpoint is the host of an AWS service's API, taken apart.
type endpoint struct {
	service string // its signing name
	region  string // "" for a global endpoint
	bucket  string // of an S3 virtual host
}

// IsAWSEndpoint reports whether host serves the API of an AWS service. A user's own
// host on AWS, such as that of a load balancer or a database, does not.
func IsAWSEndpoint(host string) bool {
	_, ok := parseEndpoint(canonical(host))
	return ok
}

// parseEndpoint reads a canonical host. Most have the form [PREFIX.]SERVICE[.REGION].DOMAIN.
// An unknown service counts as an endpoint too, so that calls to a new one never reach AWS.
func parseEndpoint(host string) (e endpoint, ok bool) {
	i := slices.IndexFunc(awsDomains, func(domain string) bool { return strings.HasSuffix(host, domain) })
	if i < 0 {
		return e, false
	}
	rest := strings.TrimSuffix(host, awsDomains[i])
	// The labels are read from the right, since a bucket's name may have any of them.
	next := func() (label string) {
		for {
			dot := strings.LastIndexByte(rest, '.')
			rest, label = rest[:max(dot, 0)], rest[dot+1:]
			if !slices.Contains([]string{"dualstack", "vpce", "global", "us-gov"}, label) {
				return label
			}
		}
	}
	isRegion := regionName().MatchString
	name := next()
	if isRegion(name) {
		e.region, name = name, next()
	}
	before := rest[strings.LastIndexByte(rest, '.')+1:]

	switch name = strings.TrimSuffix(name, "-fips"); {
	case strings.HasPrefix(name, "s3-website"), strings.HasPrefix(name, "vpce-svc-"), slices.Contains(notServices, name):
		return e, false
	case name == "s3", strings.HasPrefix(name, "s3-"):
		return parseS3(name, rest, e.region), true
	case rest != "" && rest != "fips" && slices.Contains(resourceHosts, name):
		return e, false
	case e.region == "" && isRegion(before):
		// A region in front of the name marks a user's resource, as in
		// ec2-1-2-3-4.us-west-2.compute.amazonaws.com. SQS's legacy hosts have it there too.
		e.region = before
		if rest != before && !strings.HasSuffix(host, ".queue"+awsDomains[i]) {
			return e, false
		}
	}
	e.service = cmp.Or(signingNames[name], name)
	return e, true
}

// parseS3 reads the part of a host up to S3's label, such as s3 or s3-eu-west-1.
func parseS3(label, prefix, region string) endpoint {
	e := endpoint{service: "s3", region: region, bucket: prefix}
	switch variant := strings.TrimPrefix(strings.TrimPrefix(label, "s3-"), "fips-"); {
	case regionName().MatchString(variant):
		e.region = variant
	case variant == "control":
		e.bucket = "" // the prefix is an account
	}
	if bucket, _, private := strings.Cut("."+prefix, ".bucket.vpce-"); private { // a VPC endpoint
		e.bucket = strings.TrimPrefix(bucket, ".")
	}
	return e
}

// canonical returns the one spelling of a host's name.
func canonical(host string) string { return strings.TrimSuffix(strings.ToLower(host), ".") }
