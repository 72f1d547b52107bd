/* OIDC id-tokens, signed by nobody. */
#pragma once

/* {"name":"???>>>","exp":1893456000}: 2030-01-01T00:00:00Z, in all of base64url's letters. */
#define ID_TOKEN_UNTIL_2030 "e30.eyJuYW1lIjoiPz8_Pj4-IiwiZXhwIjoxODkzNDU2MDAwfQ.s3cret"
/* {"exp":1.5e9}: 2017-07-14T02:40:00Z. */
#define ID_TOKEN_EXPIRED "e30.eyJleHAiOjEuNWU5fQ.s3cret"
