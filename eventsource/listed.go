package eventsource

// ListedFailures reads an invocation that no mapping made, such as a replay. It returns how many
// SQS messages the event has, and how many of them the response lists in batchItemFailures.
func ListedFailures(event, response []byte) (listed, messages int) {
	var batch struct {
		Records []struct {
			ID string `json:"messageId"`
		}
	}
	var reply object
	if decode(response, &reply) != nil || reply[failuresKey] == nil || decode(event, &batch) != nil {
		return 0, 0
	}
	records := make([]Record, len(batch.Records))
	for i := range records {
		records[i].ID = batch.Records[i].ID
	}
	ids, _ := readFailures(reply[failuresKey], records) // no mapping is there to reject the list
	return len(ids), len(records)
}
