package turboprop.admin.base.signing;

import jakarta.persistence.Entity;
import jakarta.persistence.Id;
import jakarta.persistence.Table;

@Entity
@Table(name = "signing_key")
class SigningKeyRow {
  @Id boolean onlyRow = true;

  byte[] secret = {};
}
