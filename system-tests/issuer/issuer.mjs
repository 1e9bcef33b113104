// An OpenID provider on loopback, at which the user "ada" signs in without being asked anything.
// With `opaque` it is like Google: its access tokens are no JWTs, and it gives no refresh tokens.
// Usage: node issuer.mjs SETTINGS.json, as rig/signin.py writes it.
import fs from 'node:fs';
import https from 'node:https';
import Provider from 'oidc-provider';

const settings = JSON.parse(fs.readFileSync(process.argv[2], 'utf8'));
const API = 'urn:turboprop:api';
const USER = 'ada';

const provider = new Provider(settings.url, {
  jwks: {keys: [settings.signingKey]},
  clients: [
    {
      client_id: 'robot',
      client_secret: settings.robotSecret,
      grant_types: ['client_credentials'],
      response_types: [],
    },
    {
      client_id: 'console',
      client_secret: settings.consoleSecret,
      grant_types: ['authorization_code', 'refresh_token'],
      redirect_uris: [settings.consoleCallback],
    },
    {
      client_id: 'flytectl',
      application_type: 'native',
      token_endpoint_auth_method: 'none',
      grant_types: ['authorization_code', 'urn:ietf:params:oauth:grant-type:device_code'],
      redirect_uris: [settings.redirectUri],
    },
  ],
  pkce: {required: () => true},
  issueRefreshToken: (_, client) => !settings.opaque && client.grantTypeAllowed('refresh_token'),
  claims: {openid: ['sub'], profile: ['email', 'groups']},
  rotateRefreshToken: true,
  ttl: {AccessToken: (_, token) => (token.clientId === 'console' ? settings.consoleTokenSeconds : 3600)},
  features: {
    revocation: {enabled: true},
    clientCredentials: {enabled: true},
    deviceFlow: {enabled: true},
    devInteractions: {enabled: false},
    resourceIndicators: {
      enabled: !settings.opaque,
      defaultResource: () => API,
      useGrantedResource: () => true,
      getResourceServerInfo: () => ({
        audience: settings.audience,
        scope: 'all',
        accessTokenFormat: 'jwt',
      }),
    },
  },
  findAccount: (_, accountId) => ({accountId, claims: () => ({sub: accountId, ...settings.claims[accountId]})}),
  extraTokenClaims: (_, token) => settings.claims[token.accountId ?? token.clientId],
});

provider.use(async (ctx, next) => {
  if (ctx.path.startsWith('/interaction/')) {
    ctx.redirect(await approve(ctx));
    return;
  }
  await next();
  // RFC 8628 makes the polling interval optional, and flytekit requires it.
  if (ctx.body?.device_code) ctx.body.interval = 1;
});

async function approve({req, res}) {
  const {params} = await provider.interactionDetails(req, res);
  const grant = new provider.Grant({accountId: USER, clientId: params.client_id});
  grant.addOIDCScope('openid profile');
  grant.addResourceScope(API, 'all');
  const result = {login: {accountId: USER}, consent: {grantId: await grant.save()}};
  return provider.interactionResult(req, res, result);
}

const tls = {cert: fs.readFileSync(settings.certificate), key: fs.readFileSync(settings.key)};
https
  .createServer(tls, provider.callback())
  .listen(new URL(settings.url).port, '127.0.0.1', () => console.log('listening'));
