// Package arn builds and takes apart Amazon Resource Names.
package arn

import "strings"

// ARN names a resource. Its partition follows from its region.
type ARN struct {
	Service  string
	Region   string
	Account  string
	Resource string // may hold colons, as in function:orders:live
}

// Parse splits s, or reports ok == false if it is not an ARN.
func Parse(s string) (a ARN, ok bool) {
	parts := strings.SplitN(s, ":", 6)
	if len(parts) != 6 || parts[0] != "arn" {
		return a, false
	}
	return ARN{Service: parts[2], Region: parts[3], Account: parts[4], Resource: parts[5]}, true
}

func (a ARN) String() string {
	return "arn:" + Partition(a.Region) + ":" + a.Service + ":" + a.Region + ":" + a.Account + ":" + a.Resource
}

// Partition returns the partition that region belongs to.
func Partition(region string) string {
	switch {
	case strings.HasPrefix(region, "cn-"):
		return "aws-cn"
	case strings.HasPrefix(region, "us-gov-"):
		return "aws-us-gov"
	case strings.HasPrefix(region, "eusc-"):
		return "aws-eusc"
	}
	return "aws"
}

// DNSSuffix returns the domain of the service endpoints in a region.
func DNSSuffix(region string) string {
	switch Partition(region) {
	case "aws-cn":
		return "amazonaws.com.cn"
	case "aws-eusc":
		return "amazonaws.eu"
	}
	return "amazonaws.com"
}

// Name returns the name in the ARN of a queue or topic, which follows the last colon.
func Name(s string) string { return s[strings.LastIndexByte(s, ':')+1:] }
