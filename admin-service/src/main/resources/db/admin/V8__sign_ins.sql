-- A person's sign-in for one client of admin's own authorisation server, from its code to its last
-- refresh token. It holds no secret: a code or token is the id and generation, signed by admin.
create table admin.sign_ins (
  id              text primary key,
  generation      integer not null default 0,  -- rises whenever a code or refresh token is used
  client_id       text not null,
  scope           text not null,
  redirect_uri    text not null,  -- empty in the device flow
  challenge       text not null,  -- PKCE's; empty in the device flow
  user_code       text unique,    -- set while a device waits for the person's answer
  claims          bytea,          -- google.protobuf.Struct; null unless the person has approved
  renewable_until timestamptz,    -- set with the claims
  expires_at      timestamptz not null  -- of the current code or refresh token
);

create index sign_ins_by_expiry on admin.sign_ins (expires_at);
