"""TLS for our own end of `wss:` and `https:`. It guards nothing: the browser is told to accept any certificate."""

import ssl
from pathlib import Path
from tempfile import TemporaryDirectory

# Python cannot make a key pair. But on P-256, the private key 1 has the curve's base point for its public key.
_BASE_POINT = bytes.fromhex(
    "046b17d1f2e12c4247f8bce6e563a440f277037d812deb33a0f4a13945d898c296"
    "4fe342e2fe1a7f9b8ee7eb4a7c0f9e162bce33576b315ececbb6406837bf51f5"
)
_EC_KEY = bytes.fromhex("06072a8648ce3d0201")
_P_256 = bytes.fromhex("06082a8648ce3d030107")
_ECDSA_SHA_256 = bytes.fromhex("06082a8648ce3d040302")
_COMMON_NAME = bytes.fromhex("0603550403")
_INTEGER, _BITS, _OCTETS, _TEXT, _TIME, _SEQUENCE, _SET, _FIRST_OPTION = 2, 3, 4, 12, 23, 48, 49, 160


def _der(tag: int, *parts: bytes) -> bytes:
    content = b"".join(parts)
    size = len(content).to_bytes((len(content).bit_length() + 7) // 8 or 1)
    return bytes([tag]) + (size if len(content) < 128 else bytes([128 + len(size)]) + size) + content


def _certificate() -> bytes:
    one, algorithm = _der(_INTEGER, b"\1"), _der(_SEQUENCE, _ECDSA_SHA_256)
    name = _der(_SEQUENCE, _der(_SET, _der(_SEQUENCE, _COMMON_NAME, _der(_TEXT, b"cdprecorder replay"))))
    validity = _der(_SEQUENCE, _der(_TIME, b"200101000000Z"), _der(_TIME, b"491231000000Z"))
    key = _der(_SEQUENCE, _der(_SEQUENCE, _EC_KEY, _P_256), _der(_BITS, b"\0", _BASE_POINT))
    version = _der(_FIRST_OPTION, _der(_INTEGER, b"\2"))
    signed = _der(_SEQUENCE, version, one, algorithm, name, validity, name, key)
    return _der(_SEQUENCE, signed, algorithm, _der(_BITS, b"\0", _der(_SEQUENCE, one, one)))


def server_context() -> ssl.SSLContext:
    key = _der(_SEQUENCE, _der(_INTEGER, b"\1"), _der(_OCTETS, (1).to_bytes(32)), _der(_FIRST_OPTION, _P_256))
    key_text = ssl.DER_cert_to_PEM_cert(key).replace("CERTIFICATE", "EC PRIVATE KEY")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with TemporaryDirectory() as folder:
        file = Path(folder, "pair.pem")
        file.write_text(ssl.DER_cert_to_PEM_cert(_certificate()) + key_text)
        context.load_cert_chain(file)
    return context
