package awsmock

import (
	"crypto/md5"
	"encoding/json"
	"fmt"
	"net/http"
	"path"
	"time"
)

// longPoll is how long the provider asks a receive to wait.
const longPoll = 20 * time.Second

// queue is the interruption queue. It delivers each message once.
type queue struct {
	bodies chan []byte
}

func newQueue() *queue {
	return &queue{bodies: make(chan []byte, 100)}
}

func (q *queue) actions() map[string]jsonAction {
	return map[string]jsonAction{
		"GetQueueUrl": func(r *http.Request, input object) (object, *apiError) {
			return object{"QueueUrl": fmt.Sprintf("http://%s/%s/%s", r.Host, account, input["QueueName"])}, nil
		},
		"ReceiveMessage": q.receive,
		"DeleteMessage":  func(*http.Request, object) (object, *apiError) { return object{}, nil },
	}
}

func (q *queue) receive(r *http.Request, _ object) (object, *apiError) {
	select {
	case body := <-q.bodies:
		sum := fmt.Sprintf("%x", md5.Sum(body))
		return object{"Messages": []object{{"MessageId": sum, "ReceiptHandle": sum, "MD5OfBody": sum, "Body": string(body)}}}, nil
	case <-time.After(longPoll):
	case <-r.Context().Done():
	}
	return object{}, nil
}

// WarnOfInterruption queues the notice that EC2 sends before it takes a spot instance back.
func (s *Server) WarnOfInterruption(providerID string) error {
	body, err := json.Marshal(object{
		"version": "0", "source": "aws.ec2", "detail-type": "EC2 Spot Instance Interruption Warning",
		"account": account, "region": region, "time": time.Now(),
		"detail": object{"instance-id": path.Base(providerID), "instance-action": "terminate"},
	})
	if err != nil {
		return fmt.Errorf("encoding the notice, %w", err)
	}
	s.queue.bodies <- body
	return nil
}
