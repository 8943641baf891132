package service

import (
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/minkedb/minke/internal/catalog"
	"github.com/minkedb/minke/internal/master"
	"github.com/minkedb/minke/internal/op"
	"github.com/minkedb/minke/internal/pb"
)

// Admin answers a call that is not one of op.Data, given the short name of its RPC service and its request message.
func (s *Service) Admin(call *op.Call, service, method string, request []byte) (proto.Message, error) {
	entry, known := methods[service][method]
	if !known {
		return nil, op.Unsupported(service + "." + method)
	}
	if call.NoWait {
		return nil, op.ErrWouldBlock
	}
	return entry.handle(s, call, request)
}

// method is one entry of the table of calls.
type method struct {
	handle func(s *Service, call *op.Call, request []byte) (proto.Message, error)
}

// serve makes the entry for a handler with typed messages.
func serve[M any, Request interface {
	*M
	proto.Message
}, Response proto.Message](handler func(*Service, *op.Call, Request) (Response, error)) method {
	return method{handle: func(s *Service, call *op.Call, encoded []byte) (proto.Message, error) {
		request := Request(new(M))
		if err := proto.Unmarshal(encoded, request); err != nil {
			return nil, op.Errorf(op.DoNotRetry, "malformed %s: %w", request.ProtoReflect().Descriptor().Name(), err)
		}
		response, err := handler(s, call, request)
		if err != nil {
			return nil, err
		}
		return response, nil
	}}
}

// always makes the entry for a call whose answer depends on nothing.
func always(response proto.Message) method {
	return method{handle: func(*Service, *op.Call, []byte) (proto.Message, error) { return proto.Clone(response), nil }}
}

// maxPatience is the longest that a reply waits for its procedure. After that the client polls.
const maxPatience = 10 * time.Second

// nonced is a request that starts a procedure.
type nonced interface {
	GetNonceGroup() uint64
	GetNonce() uint64
}

func requestOf(call *op.Call, message nonced) master.Request {
	request := plainRequest(call)
	request.Nonce = op.Nonce{Group: message.GetNonceGroup(), ID: message.GetNonce()}
	request.Patience = min(request.Patience, maxPatience)
	return request
}

// plainRequest is for a call whose client cannot poll, and so waits for most of its timeout.
func plainRequest(call *op.Call) master.Request {
	request := master.Request{Patience: time.Hour}
	if call.Timeout > 0 {
		request.Patience = min(request.Patience, call.Timeout/4*3)
	}
	if call.User != nil {
		request.User = call.User.Name
	}
	return request
}

// procedureID adapts the master's results to a response.
func procedureID(procedure *catalog.Procedure, err error) (*uint64, error) {
	if err != nil {
		return nil, err
	}
	return new(procedure.ID), nil
}

// outcome adapts the master's results to a call that returns no procedure.
func outcome(procedure *catalog.Procedure, err error) error {
	switch {
	case err != nil:
		return err
	case procedure.Finished == 0:
		return op.Errorf(op.IO, "procedure %d (%s) has not finished yet", procedure.ID, procedure.Kind)
	default:
		return procedure.Failure
	}
}

// self returns this node as the catalog has it.
func (s *Service) self(state *catalog.State) *catalog.Node { return state.Node(s.node.Name()) }

// serverName names this node by the address at which the caller reached it.
func (s *Service) serverName(call *op.Call) (*pb.ServerName, error) {
	name, err := pb.NewServerName(call.Address, s.self(s.catalog.State()).Started)
	if err != nil {
		return nil, op.Errorf(op.DoNotRetry, "the call has no address to name the server by: %w", err)
	}
	return name, nil
}
