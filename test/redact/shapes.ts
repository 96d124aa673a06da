const lines = (text: TemplateStringsArray) =>
  text.raw[0]
    .trim()
    .split('\n')
    .map((line) => line.replaceAll('⏎', '\n').replaceAll('´', '`').replaceAll('＄', '$'))

/** Places where even a plain word is a password. `§` stands for the secret and `⏎` for a line break. */
export const SURE_PLACES = lines`
export DB_PASSWORD=§
DB_PASSWORD="§" npm start
PGPASSWORD=§ psql -h db
docker run -e MYSQL_ROOT_PASSWORD=§ mysql
set SMTP_PASS=§
$env:DB_PASSWORD = '§'
DB_PASSWORD_PROD=§
JWT_SECRET: §
db:⏎  password: §⏎  port: 5432
password: |⏎  §⏎next: 1
password = "§"
password = §
spring.datasource.password=§
{"user":"bob","password":"§","port":1}
{\"password\":\"§\",\"port\":1}
{\\\"client_secret\\\": \\\"§\\\"}
{'passwd': '§'}
'password' => '§',
<password>§</password>
<db:Password encrypted="no">§</db:Password>
<add key="DbPassword" value="§" />
- name: DB_PASSWORD⏎  value: §
const adminPassword = '§';
password: str = "§"
password := "§"
variable "db_password" {⏎  type    = string⏎  default = "§"⏎}
await page.getByLabel('Password').fill('§')
export DB_PASSWORD=\⏎  §
ssh-keygen -t ed25519 -N '§'
echo -n "§" | wrangler secret put API_KEY
char password[] = "§";
os.environ["DB_PASSWORD"] = "§"
os.getenv("DB_PASSWORD", "§")
define('DB_PASSWORD', '§');
process.env.SESSION_SECRET || '§'
if (password === "§") {
if ("§" == password) {
user.setPassword("§")
connect(host="db", password="§")
＄{DB_PASSWORD:-§}
Server=db;User Id=sa;Password=§;Encrypt=true
Driver={ODBC};Uid=sa;Pwd=§;
https://example.com/login?user=bob&password=§&next=home
postgres://app:§@db.internal:5432/shop
redis://:§@localhost:6379
git clone https://bob:§@git.example.com/a/b.git
amqp:\/\/guest:§@rabbit
app:§@tcp(db:3306)/shop
Authorization: Bearer §
curl -H "Authorization: Basic §" https://example.com
{"Authorization": "Token §"}
tool --password § --verbose
tool --db-password=§
["login", "--password", "§"]
mysql -u root -p§ shop
mysqldump -h db -p'§' shop
curl -u bob:§ https://example.com
curl -X POST \⏎  --user "bob:§" https://example.com
sshpass -p § ssh host
docker login -u bob -p § registry.example.com
redis-cli -h cache -a § ping
sqlcmd -S db -U sa -P §
openssl pkcs12 -export -passout pass:§
htpasswd -bc users bob §
echo § | sudo -S reboot
echo "§" | docker login -u bob --password-stdin
CREATE USER bob IDENTIFIED BY '§';
ALTER ROLE bob WITH PASSWORD '§';
the password is §
my private password is §; keep it
My password for the staging database is §, please try again.
The wifi password is "§".
set the admin password to § and restart
**Password:** §
the password we use on staging is §
password (staging): §
requests.get(url, auth=('bob', '§'))
variable "db_password" { default = "§" }
<property name="password">§</property>
<key>Password</key><string>§</string>
jdbc:oracle:thin:scott/§@db:1521/shop
Passwort: §
密码：§
`

/** Places that say enough only for a value that no sentence would hold. */
export const LIKELY_PLACES = lines`
GITHUB_TOKEN=§
STRIPE_KEY=§
DEPLOY_TOKEN ::= §
my_password_for_ci = "§"
API_KEY_MISTRAL=§
SECRET_KEY_BASE: §
aws_secret_access_key = §
aws configure set aws_secret_access_key §
ENV API_TOKEN §
//registry.example.com/:_authToken=§
apiKey: "§",
token: §
{"auths":{"ghcr.io":{"auth":"§"}}}
{"access_token":"§","expires_in":3600}
const token =⏎  '§'
x-api-key: §
curl -H 'PRIVATE-TOKEN: §' https://example.com
https://example.com/maps?key=§&zoom=3
https://example.com/blob?sv=2020&sig=§
https://§@github.com/a/b.git
AccountName=shop;AccountKey=§;EndpointSuffix=core
Authorization: §
send it as Bearer § please
machine example.com login bob password §
requirepass §
log in with password § and look
my API key is §
here is the token: §
§ is my password
the creds are admin / §
"api_keys": ["§"]
| password | § |
deploy --token § --prod
Your API key is:⏎⏎´´´text⏎§⏎´´´
`

export const HARMLESS = lines`
token: string
password: string;
"jsonwebtoken": "^9.0.2"
To reset the password:⏎´´´sh⏎passwd⏎´´´
ssh-keygen -N '' -f id
password?: string | null
function login(user: string, password: string, token: Token) {
max_tokens=4096
{"max_tokens": 4096, "input_tokens": 1234567}
password = getPassword()
const token = await fetchToken(user)
const password = req.body.password
self.password = password
connect(user=user, password=password)
{ token: accessToken, password: hashedPassword }
api_key = os.environ["OPENAI_API_KEY"]
apiKey: process.env.OPENAI_API_KEY,
password = input("Password: ")
url = "https://example.com/?token=" + token
if (typeof token === 'string') {
DB_PASSWORD=$DB_PASSWORD
password: ＄{{ secrets.DB_PASSWORD }}
API_KEY=<your-api-key>
API_KEY=your_api_key_here
DB_PASSWORD=⏎DB_HOST=localhost
DB_PASSWORD_FILE=/run/secrets/db
PWD=/home/dev/code/shop
token_url = "https://example.com/oauth2/token"
password_min_length: 12
credentials: 'include'
{ token: 'comma' }
key: 'user-settings'
cache_key=3f2a1c9be04d77a1b2c3d4e5f6071829
commit 9fceb02d0ae598e95dc970b74767f19372d61af8
id 550e8400-e29b-41d4-a716-446655440000 in ses_2d7f1a9c3ffeK8sLq0PzXw1AbC
"integrity": "sha512-z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg=="
src/auth/password-reset.ts:12:5
--- PASS: TestLogin2 (0.00s)
PASS test/auth2.test.ts
pass: 12, fail: 0
author: Ada1815
The password is required, and the token is expired.
The password is stored in the keychain.
Password: must be at least 8 characters
password: "Password is required"
Fix auth: handle the expired token
Use the --password flag or --token <token>.
Authorization: Bearer ＄{token}
Authorization: Bearer <token>
postgres://app:＄{DB_PASSWORD}@db/shop
http://localhost:5173/@vite/client
ssh://git@github.com:22/a/b.git
mysql -u root -p shop
mkdir -p build && docker run -p 8080:80 -u 1000:1000 app
git push -u origin main:main
pip install sk-learn-pipeline-helpers
a key starts with -----BEGIN PRIVATE KEY----- and goes on from there
Wrap it in ´<private>´ to keep it out.
`
