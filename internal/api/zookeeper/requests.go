package zookeeper

import "errors"

// zxid is the transaction number in every reply. It never changes, so a client that reconnects is never ahead.
const zxid = 1

// The requests that are answered or refused by name.
const (
	opCreate          = 1
	opDelete          = 2
	opExists          = 3
	opGetData         = 4
	opSetData         = 5
	opGetACL          = 6
	opSetACL          = 7
	opGetChildren     = 8
	opSync            = 9
	opPing            = 11
	opGetChildren2    = 12
	opMulti           = 14
	opCreate2         = 15
	opRemoveWatches   = 18
	opCreateContainer = 19
	opCreateTTL       = 21
	opAuth            = 100
	opSetWatches      = 101
	opSetWatches2     = 105
	opClose           = -11
)

// The error codes.
const (
	codeOK            = 0
	codeUnimplemented = -6
	codeNoNode        = -101
	codeNoAuth        = -102
)

const readPermission = 1

// answer returns the reply to a request, and whether it closes the session. An error ends the connection.
func (t *tree) answer(request []byte) (reply record, last bool, err error) {
	d := decoder{rest: request}
	xid, kind := d.int(), d.int()
	var body record
	code := int32(codeOK)
	switch kind {
	case opExists, opGetData, opGetChildren, opGetChildren2, opGetACL:
		// A watch is accepted, and has nothing to report: the nodes do not change while a session lasts.
		if body, err = t.read(kind, d.string()); errors.Is(err, errNoNode) {
			code, err = codeNoNode, nil
		}
	case opSync:
		body = body.string(d.string())
	case opPing, opClose, opAuth, opSetWatches, opSetWatches2, opRemoveWatches:
	case opCreate, opCreate2, opCreateContainer, opCreateTTL, opDelete, opSetData, opSetACL, opMulti:
		code = codeNoAuth
	default:
		code = codeUnimplemented
	}
	return append(record{}.int(xid).long(zxid).int(code), body...), kind == opClose, errors.Join(d.err, err)
}

func (t *tree) read(kind int32, path string) (body record, err error) {
	node, err := t.find(path)
	if err != nil {
		return nil, err
	}
	switch kind {
	case opGetData:
		body = body.string(string(node.data))
	case opGetChildren:
		return body.strings(node.children), nil
	case opGetChildren2:
		body = body.strings(node.children)
	case opGetACL:
		body = body.int(1).int(readPermission).string("world").string("anyone")
	}
	return body.stat(node), nil
}
