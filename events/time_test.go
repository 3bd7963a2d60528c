package events

import "testing"

func TestRecordWithATimeBeyondJSONOpensWhole(t *testing.T) {
	message, err := Record{Subject: "muster.watcher.podgroup", Payload: []byte(`{"version":1,"events":[{"name":"first"},{"name":"odd","status":{"conditions":[
		{"lastTransitionTime":"10000-01-01T00:59:59Z"},{"lastTransitionTime":"-0001-12-31T23:00:00Z"}]}},{"name":"last"}]}`)}.Decode()
	if err != nil || len(message.Events) != 3 {
		t.Fatalf("got %d events and the error %v, want 3", len(message.Events), err)
	}
	conditions := message.Events[1].(*PodGroup).Status.Conditions
	if !conditions[0].LastTransitionTime.Time.Equal(lastTime) || !conditions[1].LastTransitionTime.Time.Equal(firstTime) {
		t.Errorf("the conditions are %v, want the last time and the first", conditions)
	}
}
