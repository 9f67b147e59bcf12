package mapping

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"maps"
	"slices"

	"github.com/redoload/redoload/grammar"
	"github.com/redoload/redoload/loader/change"
)

// Conceal returns the progress as the position may hold it. A load by key has reached a row's key, which must not
// show where no map does. Mask_Key then seals it. Without one it is not stored, and the next run starts the load again.
func (m *Mapper) Conceal(progress change.Progress) change.Progress {
	for name, l := range m.loads {
		if l.Through == nil || len(l.Key) == 0 {
			continue
		}
		i := slices.IndexFunc(m.tables, func(t *change.Table) bool { return t.FullName() == name })
		if i < 0 || !slices.ContainsFunc(l.Key, func(column string) bool { return m.hides(m.tables[i], column) }) {
			continue
		}
		if key := m.plan.Mapping.MaskKey; key != "" {
			plain, _ := json.Marshal(l.Through) // bytes cannot fail
			// The nonce follows from the place, so that a position which has not moved stays the same.
			box := sealer(key)
			nonce := derive(key, "nonce "+string(plain))[:box.NonceSize()]
			l.Sealed = box.Seal(slices.Clip(nonce), nonce, plain, nil)
		}
		l.Through, l.Hidden, progress.Loads = new(change.Place), true, maps.Clone(progress.Loads)
		progress.Loads[name] = l.Encode()
	}
	return progress
}

func (m *Mapper) hides(table *change.Table, column string) bool {
	i := slices.IndexFunc(table.Columns, func(c change.Column) bool { return c.Name == column })
	return !shown(m.routes[table], i)
}

// Unseal is the reverse of Conceal. It reports false if the load's place is lost.
func Unseal(plan *grammar.Plan, l *change.Load) bool {
	if !l.Hidden {
		return true
	}
	box, sealed := sealer(plan.Mapping.MaskKey), l.Sealed
	l.Through, l.Hidden, l.Sealed = new(change.Place), false, nil
	n := box.NonceSize()
	if len(sealed) <= n {
		return false
	}
	plain, err := box.Open(nil, sealed[:n], sealed[n:], nil)
	return err == nil && json.Unmarshal(plain, l.Through) == nil
}

func sealer(maskKey string) cipher.AEAD {
	block, _ := aes.NewCipher(derive(maskKey, "key")) // it has a valid length
	box, _ := cipher.NewGCM(block)                    // AES has the block size for it
	return box
}

// derive does not use Mask_Key itself, lest MASK_HASH of some value give the same bytes.
func derive(maskKey, purpose string) []byte {
	key := sha256.Sum256([]byte("load position " + maskKey))
	mac := hmac.New(sha256.New, key[:])
	mac.Write([]byte(purpose))
	return mac.Sum(nil)
}
