package snsapi

import (
	"context"
	"slices"

	"github.com/sluice/sluice/awserr"
	"github.com/sluice/sluice/internal/httpapi/awsapi"
	"github.com/sluice/sluice/topic"
)

type tagList struct{ Tags []awsapi.Tag }

func (l tagList) byKey() (map[string]string, error) {
	tags := map[string]string{}
	for _, t := range l.Tags {
		if _, repeated := tags[t.Key]; repeated {
			return nil, topic.Invalid("Duplicated keys are not allowed.")
		}
		tags[t.Key] = t.Value
	}
	return tags, nil
}

type attributeMap struct{ Attributes map[string]string }

type attributeChange struct{ AttributeName, AttributeValue string }

type topicOutput struct{ TopicArn string }

type createTopicInput struct {
	Name, DataProtectionPolicy string
	attributeMap
	tagList
}

func (s *server) createTopic(ctx context.Context, in *createTopicInput) (*topicOutput, error) {
	call := awsapi.CallOf(ctx)
	switch {
	case call.Anonymous:
		return nil, awserr.New(topic.AuthorizationError, "An unsigned request cannot create a topic.")
	case in.DataProtectionPolicy != "":
		return nil, topic.Invalid("DataProtectionPolicy: sluice does not emulate it; leave it out")
	}
	tags, err := in.byKey()
	if err != nil {
		return nil, err
	}
	t, err := s.topics.Create(topic.ID{Region: call.Region, Account: call.Account, Name: in.Name}, in.Attributes, tags)
	if err != nil {
		return nil, err
	}
	awsapi.NoteCall(ctx, "sns:CreateTopic", t.ARN())
	return &topicOutput{t.ARN()}, nil
}

const pageSize = 100

type pageInput struct{ NextToken string }

type listTopicsOutput struct {
	Topics    []topicOutput
	NextToken string `json:",omitempty"`
}

// callersTopics returns the topics of the caller's region and account.
func (s *server) callersTopics(ctx context.Context) []*topic.Topic {
	call := awsapi.CallOf(ctx)
	return slices.DeleteFunc(s.topics.All(), func(t *topic.Topic) bool {
		return call.Anonymous || t.ID().Region != call.Region || t.ID().Account != call.Account
	})
}

func (s *server) listTopics(ctx context.Context, in *pageInput) (*listTopicsOutput, error) {
	out := new(listTopicsOutput)
	for _, t := range s.callersTopics(ctx) {
		if len(out.Topics) == pageSize {
			out.NextToken = out.Topics[pageSize-1].TopicArn
			break
		}
		if t.ARN() > in.NextToken {
			out.Topics = append(out.Topics, topicOutput{t.ARN()})
		}
	}
	return out, nil
}

func (s *server) deleteTopic(ctx context.Context, in *topicInput) (*awsapi.Empty, error) {
	t, err := s.find(ctx, "DeleteTopic", in)
	if err == nil {
		err = t.Destroy()
	}
	return nil, ignoreNotFound(err)
}

// ignoreNotFound drops NotFound, since deleting what does not exist succeeds.
func ignoreNotFound(err error) error {
	if awserr.CodeOf(err) == topic.NotFound {
		return nil
	}
	return err
}

func getTopicAttributes(_ context.Context, t *topic.Topic, _ *topicInput) (*attributeMap, error) {
	return &attributeMap{t.Attributes()}, nil
}

type setTopicAttributesInput struct {
	topicInput
	attributeChange
}

func setTopicAttributes(_ context.Context, t *topic.Topic, in *setTopicAttributesInput) (*awsapi.Empty, error) {
	return nil, t.SetAttribute(in.AttributeName, in.AttributeValue)
}

type permissionInput struct {
	topicInput
	Label    string
	Accounts []string `json:"AWSAccountId"`
	Actions  []string `json:"ActionName"`
}

func addPermission(_ context.Context, t *topic.Topic, in *permissionInput) (*awsapi.Empty, error) {
	return nil, t.AddPermission(in.Label, in.Accounts, in.Actions)
}

func removePermission(_ context.Context, t *topic.Topic, in *permissionInput) (*awsapi.Empty, error) {
	return nil, t.RemovePermission(in.Label)
}

// emptyResult is an output that has an element, though nothing is in it. SDKs
// insist on one for the actions on tags.
type emptyResult struct{}

type tagsInput struct {
	topicInput
	tagList
	TagKeys []string
}

func tagResource(_ context.Context, t *topic.Topic, in *tagsInput) (*emptyResult, error) {
	tags, err := in.byKey()
	if err != nil {
		return nil, err
	}
	return nil, t.Tag(tags)
}

func untagResource(_ context.Context, t *topic.Topic, in *tagsInput) (*emptyResult, error) {
	return nil, t.Untag(in.TagKeys)
}

func listTagsForResource(_ context.Context, t *topic.Topic, _ *topicInput) (*tagList, error) {
	return &tagList{awsapi.TagList(t.Tags())}, nil
}
